"""Runs smolagents' CodeAgent, as it comes, on the tasks that it reads from stdin. Prints a JSON line for each."""

import json
import os
import sys

from smolagents import ActionStep, CodeAgent, OpenAIServerModel

job = json.load(sys.stdin)
key = os.environ.get("HOLDPOINT_API_KEY", "none")
model = OpenAIServerModel(job["model"], api_base=job["url"], api_key=key, max_tokens=job["max_tokens"], temperature=0)
for task in job["tasks"]:
    agent = CodeAgent(tools=[], model=model, max_steps=job["max_steps"], verbosity_level=-1)
    try:
        output = str(agent.run(task["task"], additional_args=task.get("inputs")))
    except Exception as error:
        print(error, file=sys.stderr)
        output = ""
    steps = [step for step in agent.memory.steps if isinstance(step, ActionStep)]
    errors = [f"{type(step.error).__name__} {step.error}" for step in steps if step.error]
    score = {
        "output": output,
        "unread": sum("AgentParsingError" in error for error in errors),
        "refused": sum("is not allowed" in error or "Forbidden" in error for error in errors),
        "prompt_tokens": sum(step.token_usage.input_tokens for step in steps if step.token_usage),
        "reply_tokens": sum(step.token_usage.output_tokens for step in steps if step.token_usage),
    }
    print(json.dumps(score), flush=True)
