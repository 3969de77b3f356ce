"""A smolagents agent under Holdpoint. With the app open: python smolagents_agent.py BASE_URL MODEL"""

import json
import os
import socket
import sys
from pathlib import Path

from smolagents import ChatMessage, CodeAgent, OpenAIServerModel

door = socket.socket(socket.AF_UNIX)
door.connect(str(Path(os.environ.get("HOLDPOINT_HOME", Path.home() / ".holdpoint"), "door", "socket")))
replies = door.makefile(encoding="utf-8")


def say(kind: str, **fields: object) -> dict[str, object]:
    door.sendall(json.dumps({"v": 1, "id": 1, "type": kind, **fields}).encode() + b"\n")
    reply = next(message for message in map(json.loads, replies) if "id" in message)
    if not reply["ok"]:
        sys.exit(reply["error"]["message"])
    return dict(reply["result"] or {})


task = "What is the mean of 3, 5 and 10?"
plan = {"goal": task, "resource_bounds": {"max_tokens_per_hour": 50000}, "breakpoints": [{"name": "before_start"}]}
run = say("open", plan=plan, model=sys.argv[2])["run_id"]


class OverseenModel(OpenAIServerModel):  # type: ignore[misc]
    def generate(self, *args: object, **kwargs: object) -> ChatMessage:
        say("ask", run_id=run, action="llm_call")
        reply = super().generate(*args, **kwargs)
        used = reply.token_usage
        say("report", run_id=run, input_tokens=used.input_tokens, output_tokens=used.output_tokens)
        say("ask", run_id=run, action="code_execute", note=str(reply.content)[:4000])
        return reply


model = OverseenModel(sys.argv[2], api_base=sys.argv[1], api_key=os.environ.get("HOLDPOINT_API_KEY", "none"))
answer = CodeAgent(tools=[], model=model, verbosity_level=0).run(task)
say("report", run_id=run, output=str(answer))
say("finish", run_id=run)
print(answer)
