"""One piece of work, written down in each form of handoff."""

YAML = """\
---
session: frost-alerts
date: 2026-05-06T08:30:00Z
status: partial
---
goal: Warn growers before a frost
now: Send the warning by text message
test: pytest tests/frost
done_this_session:
  - task: Read the sensor feed
    files: [frost/feed.py]
questions:
  - Who pays for the messages?
decisions:
  - decision: Poll the sensors every minute
    alternatives: [a push gateway, hourly batches]
    reason: the sensors cannot open a connection
next:
  - Add quiet hours
  - Close ticket #47
"""

MARKDOWN = """\
---
date: 2026-05-06T08:30:00Z
session_name: frost-alerts
status: partial
---

# Handoff: frost alerts

## Ledger
**Goal:** Warn growers before a frost
**Test:** pytest tests/frost

### Now
[->] Send the warning by text message

### This Session
- [x] Read the sensor feed

### Next
- [ ] Add quiet hours
- [ ] Close ticket #47

### Decisions
- Decision: Poll the sensors every minute
  - Alternatives: a push gateway; hourly batches
  - Reason: the sensors cannot open a connection

### Open Questions
- UNCONFIRMED: Who pays for the messages?
- CONFIRMED: Two degrees is the threshold.

---

## Other Notes
- Next: is a word that opens this note, and no step
"""

LEDGER = """\
# Session: frost-alerts
Updated: 2026-05-06T08:30:00Z

## Goal
Warn growers
before a frost

## Key Decisions (so far)
- **Decision**: Poll the sensors every minute
  - **Alternatives considered**: a push gateway, hourly batches
  - **Reason**: the sensors cannot open a connection

## State
- Done:
  - [x] Read the sensor feed
- Now: [→] Send the warning by text message
- Remaining:
  - [ ] Add quiet hours
  - [ ] Close ticket #47

## Open Questions
- UNCONFIRMED: Who pays for the messages?
"""


def write_handoff(folder, text, name="shared/handoffs/frost-alerts/current.md"):
    path = folder / "thoughts" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path
