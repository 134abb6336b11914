"""Adopting a rule with one key."""

from support.command import json_of
from support.explorer import SMALL, explorer
from support.mcp_client import connected
from support.rules import PNPM, files_of, rules, say, shop_with


async def test_a_rule_is_edited_adopted_and_dropped_from_the_insights(home, scratch):
    shop = shop_with(scratch)
    say(home, shop, PNPM, PNPM)
    async with explorer() as user:
        await user.press("I", "a")
        assert f"- {PNPM}" in user.screen and "goes to" in user.screen and files_of(shop) == {}
        await user.type(" @x")
        assert f"- {PNPM} `@x`" in user.screen
        await user.press("enter")
        assert f"- {PNPM} `@x`\n" in (shop / "CLAUDE.md").read_text()
        assert "Adopted rule" in user.screen and "too early" in user.screen
        await user.press("d", "enter")
        assert files_of(shop) == {}
        await user.press("d", "enter")
    assert rules() == []


async def test_one_correction_is_enough_in_a_transcript(home, scratch):
    shop = shop_with(scratch)
    (log,) = say(home, shop, "No, that's wrong. Never sort the crates!")
    async with explorer(f"{log.id}:3") as user:
        await user.press("a")
        assert "something that you said" in user.notice
    async with explorer(f"{log.id}:4", size=SMALL) as user:
        await user.press("a", "escape")
        assert files_of(shop) == {}
        await user.press("a", "enter", "a")
        assert "Already adopted" in user.notice
    (rule,) = rules("--adopted")
    assert (rule["text"], rule["effect"]["before"]["times"]) == ("Never sort the crates.", 1)


async def test_the_demo_shows_whether_its_rule_worked():
    async with explorer(demo=True) as user:
        await user.press("I")
        assert "Did it work?" in user.screen and "Working." in user.screen


async def test_an_agent_can_list_rules_and_is_told_who_adopts(home, scratch):
    say(home, scratch / "work", PNPM, PNPM)
    async with connected() as agent:
        reply = await agent.ask("rules")
    assert reply["rules"] == json_of("rules")["rules"] != [] and "Only the user" in reply["note"]
