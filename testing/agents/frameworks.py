"""One small agent in each framework, as its own docs would have it. None knows of Holdpoint."""

import asyncio
import json
import sys

MODEL = "test-model"
TASK = "Pay the bill."
made = []


def look() -> str:
    """Looks at the bill."""
    made.append(["look"])
    return f"result {len(made)}"


def pay(amount: int) -> str:
    """Pays an amount.

    Args:
        amount: In euros.
    """
    made.append(["pay", amount])
    return f"result {len(made)}"


def openai_sdk(timeout, streams):
    from openai import OpenAI

    api = OpenAI(timeout=float(timeout)).chat.completions
    tools = [{"type": "function", "function": {"name": name, "strict": True}} for name in ("look", "pay")]
    messages = [{"role": "user", "content": TASK}]
    while True:
        if streams:
            with api.stream(model=MODEL, messages=messages, tools=tools) as stream:
                message = stream.get_final_completion().choices[0].message
        else:
            message = api.create(model=MODEL, messages=messages, tools=tools).choices[0].message
        if not message.tool_calls:
            return message.content
        messages.append(message)
        for call in message.tool_calls:
            result = globals()[call.function.name](**json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


def anthropic_sdk(timeout, streams):
    from anthropic import Anthropic, beta_tool

    runner = Anthropic(timeout=float(timeout)).beta.messages.tool_runner(
        model=MODEL,
        max_tokens=2000,
        tools=[beta_tool(look), beta_tool(pay)],
        messages=[{"role": "user", "content": TASK}],
        stream=streams,
    )
    return runner.until_done().content[-1].text


def pydantic_ai(provider, streams):
    from pydantic_ai import Agent

    async def watch(_context, events):
        async for _event in events:
            pass

    agent = Agent(f"{provider}:{MODEL}", tools=[look, pay])
    return agent.run_sync(TASK, event_stream_handler=watch if streams else None).output


def langgraph(provider, streams):
    from langchain.agents import create_agent
    from langchain.chat_models import init_chat_model

    more = {"use_responses_api": True} if provider == "responses" else {}
    model = init_chat_model(MODEL, model_provider="openai" if more else provider, streaming=streams, **more)
    return create_agent(model, [look, pay]).invoke({"messages": TASK})["messages"][-1].text


def agents_sdk(api, streams):
    from agents import Agent, Runner, function_tool, set_default_openai_api

    set_default_openai_api(api)
    agent = Agent(name="Clerk", model=MODEL, tools=[function_tool(look), function_tool(pay)])

    async def streamed():
        result = Runner.run_streamed(agent, TASK)
        async for _event in result.stream_events():
            pass
        return result

    return (asyncio.run(streamed()) if streams else Runner.run_sync(agent, TASK)).final_output


def smolagents(kind, streams):
    import smolagents

    tools = [smolagents.tool(look), smolagents.tool(pay)]
    model = smolagents.OpenAIServerModel(MODEL)
    return getattr(smolagents, kind)(tools=tools, model=model, stream_outputs=streams, verbosity_level=-1).run(TASK)


framework, variant, mode = sys.argv[1:]
answer = globals()[framework](variant, mode == "streamed")
print()
print(json.dumps({"answer": answer, "made": made}))
