"""The least agent: it reads its task, and writes the files that its model asks for."""

import json
import os
import sys
import urllib.request

messages = [{"role": "user", "content": sys.stdin.read()}]
while True:
    request = urllib.request.Request(
        os.environ["OPENAI_BASE_URL"] + "/chat/completions",
        json.dumps({"model": "its-own", "messages": messages}).encode(),
        {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"], "Content-Type": "application/json"},
    )
    with urllib.request.urlopen(request) as reply:
        message = json.load(reply)["choices"][0]["message"]
    if not message.get("tool_calls"):
        break
    messages.append(message)
    for call in message["tool_calls"]:
        arguments = json.loads(call["function"]["arguments"])
        try:
            with open(arguments["path"], "w") as file:
                result = f"wrote {file.write(arguments['content'])} characters"
        except OSError as error:
            result = str(error)
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
print(message["content"])
