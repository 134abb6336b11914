"""A small history for the explorer's tests: two projects, a subagent, a correction and a loop."""

from types import SimpleNamespace

from .claude_log import ClaudeLog

SECRET = "sk-ant-api03-" + "Zq7x" * 10


def orchard(home):
    pumps = ClaudeLog(home, "aaaa1111-0000-4000-8000-000000000000", start="2024-05-06T09:00:00")
    pumps.prompt("The irrigation pump floods the lower terrace")  # 1
    pumps.read("/src/orchard/water/pump.py", "def run(minutes):\n    valve.open()\n    wait(minutes)")
    pumps.reply("I suggest a **moisture threshold**:\n\n```python\nif soil.moisture > 40:\n    valve.close()\n```")
    pumps.prompt("Good, add the threshold")  # 4
    pumps.edit("/src/orchard/water/pump.py", "    wait(minutes)", "    wait_until(soil.moisture > 40)")
    for _ in range(3):
        pumps.shell("pytest -q", "FAILED tests/test_pump.py - TimeoutError: gasket sensor silent", failed=True)
    pumps.prompt("No, that's wrong. I told you to leave the valve timing alone.")  # 9
    pumps.reply("You're right, I misread that. Restoring the timing.")
    task = {"description": "Survey the valves", "prompt": "List every valve"}
    pumps.tool("Task", task, "Two valves.", toolUseResult={"agentId": "v1"})  # 11
    pumps.reply("First line stays.\nSecond line matters.\nThird line matters too.\nFourth line stays.")
    helper = pumps.subagent("v1").prompt("List every valve").reply("The quince row has a brass valve.")

    frost = ClaudeLog(home, "bbbb2222-0000-4000-8000-000000000000", start="2024-04-22T07:00:00", branch="frost")
    frost.prompt("Warn me before frost").edit("/src/orchard/weather/frost.py", "LIMIT = 0", "LIMIT = 2")
    frost.reply("The frost threshold is now two degrees.").prompt(f"Use the key {SECRET} for the forecast service")

    cider = ClaudeLog(home, "cccc3333-0000-4000-8000-000000000000", cwd="/src/cider", start="2024-03-11T15:00:00")
    cider.prompt("Label the fermentation barrels").reply("Each barrel has a label with its pressing date.")
    return SimpleNamespace(pumps=pumps, helper=helper, frost=frost, cider=cider)
