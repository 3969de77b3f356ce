"""Times smolagents on the work that the benchmarks give Holdpoint. Reads a JSON job, and prints what it measured."""

import json
import sys
import time
from collections.abc import Callable

from smolagents import ChatMessage, CodeAgent, Model
from smolagents.local_python_executor import LocalPythonExecutor

job = json.load(sys.stdin)


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return (time.perf_counter() - began) * 1000


class Scripted(Model):  # type: ignore[misc]
    """Notes when it is asked, so that the time between two turns is one whole step."""

    def __init__(self) -> None:
        super().__init__()
        self.asked_at: list[float] = []

    def generate(self, *args: object, **kwargs: object) -> ChatMessage:
        self.asked_at.append(time.perf_counter() * 1000)
        code = job["code"] if len(self.asked_at) <= job["steps"] else "final_answer(1)"
        return ChatMessage(role="assistant", content=f"<code>\n{code}\n</code>")


def agent_steps() -> list[float]:
    model = Scripted()
    CodeAgent(tools=[], model=model, max_steps=job["steps"] + 1, verbosity_level=-1).run("Count")
    return [model.asked_at[turn + 1] - model.asked_at[turn] for turn in range(job["steps"])]


def rates() -> dict[str, float]:
    steps: list[float] = []
    whole_ms = sum(timed(lambda: steps.extend(agent_steps())) for _ in range(job["times"]))
    return {"whole": (len(steps) + job["times"]) * 1000 / whole_ms, "steps": len(steps) * 1000 / sum(steps)}


if job["kind"] == "rates":
    print(json.dumps([rates() for _ in range(job["rounds"])]))
elif job["kind"] == "agent":
    print(json.dumps([step for _ in range(job["times"]) for step in agent_steps()]))
else:
    executor = LocalPythonExecutor([])
    executor.send_tools({})
    print(json.dumps([timed(lambda: executor(job["code"])) for _ in range(job["times"])]))
