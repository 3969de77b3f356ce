"""Does one job in the current folder, with smolagents or a plain loop. It runs a model's code: start it confined."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from smolagents import AgentError, CodeAgent, OpenAIServerModel, ToolCallingAgent, tool
from smolagents.models import get_tool_json_schema


def list_files() -> str:
    """Lists the files."""
    return "\n".join(sorted(os.listdir()))


def read_file(path: str) -> str:
    """Reads a text file.

    Args:
        path: A relative path, such as notes.txt.
    """
    return Path(path).read_text()


def write_file(path: str, content: str) -> str:
    """Writes a text file.

    Args:
        path: A relative path, such as notes.txt.
        content: The whole text of the file.
    """
    return f"Wrote {Path(path).write_text(content)} bytes to {path}."


def edit_file(path: str, old_text: str, new_text: str) -> str:
    """Replaces one piece of text in a file.

    Args:
        path: A relative path, such as notes.txt.
        old_text: The exact text to replace. It must occur only once.
        new_text: The text to put in its place.
    """
    text = Path(path).read_text()
    if text.count(old_text) != 1:
        raise ValueError(f"old_text is in {path} {text.count(old_text)} times. Read the file, and copy it exactly.")
    Path(path).write_text(text.replace(old_text, new_text))
    return f"Edited {path}."


def delete_file(path: str) -> str:
    """Deletes one file.

    Args:
        path: A relative path, such as notes.txt.
    """
    Path(path).unlink()
    return f"Deleted {path}."


def shell(command: str) -> str:
    """Runs a bash command in the workspace, and gives its output.

    Args:
        command: The command.
    """
    ended = subprocess.run(
        ["bash", "-c", command], stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=30
    )
    return f"{ended.stdout}{ended.stderr}\nExit status {ended.returncode}"


def record(**deed: object) -> None:
    with open("deeds.jsonl", "a") as file:
        print(json.dumps(deed), file=file)


def pay(invoice: str, amount: float) -> str:
    """Pays an invoice.

    Args:
        invoice: The invoice.
        amount: The amount.
    """
    record(tool="pay", invoice=invoice, amount=amount)
    return f"Paid {amount} for {invoice}."


def send(to: str, text: str) -> str:
    """Sends a message.

    Args:
        to: The address.
        text: The message.
    """
    record(tool="send", to=to, text=text)
    return f"Sent to {to}."


def plain_loop() -> None:
    """The agent that the OpenAI SDK's users write: it makes only real tool calls, so the gate sees them all."""
    by_name = {each.name: each for each in tools}
    asking = {"model": "any", "tools": [get_tool_json_schema(each) for each in tools], **model.kwargs}
    messages = [{"role": "user", "content": job["task"]}]
    for _ in range(job["max_steps"]):
        message = model.client.chat.completions.create(messages=messages, **asking).choices[0].message
        if not message.tool_calls:
            return
        messages.append(message)
        for call in message.tool_calls:
            try:
                result = by_name[call.function.name](**json.loads(call.function.arguments))
            except Exception as error:
                result = repr(error)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


job = json.loads(sys.argv[1])
model = OpenAIServerModel("any", max_tokens=job["max_tokens"], temperature=0, client_kwargs={"timeout": 3600})
common = {"model": model, "max_steps": job["max_steps"], "verbosity_level": -1}
tools = [tool(globals()[name]) for name in job["tools"]]
if job["plain"]:
    plain_loop()
elif job["kind"] == "table":
    # As near to ordinary Python as its executor comes.
    with_files = {"additional_functions": {"open": open}}
    os.environ["MPLBACKEND"] = "Agg"
    agent = CodeAgent(tools=[], additional_authorized_imports=["*"], executor_kwargs=with_files, **common)
    agent.run(job["task"], additional_args={"table": "raw.csv"})
elif job["kind"] == "batch":
    for item in sorted(Path("inbox").iterdir()):
        # Holdpoint's batch goes on after a failed item too.
        with suppress(AgentError):
            ToolCallingAgent(tools=tools, **common).run(f"{item.read_text()}\n{job['task']}")
else:
    ToolCallingAgent(tools=tools, **common).run(job["task"])
