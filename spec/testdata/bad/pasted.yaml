version: 1
targets:
  quoted: agent --note “two words” --to=“a b”
  spaced: python3 agent.py
  fine: agent "1 000" '“said”'
faults: lost_ack, crash_after
operations:
  "*":
    ignore_fields: sent_at, try
assert: [count(effects, true) == 1]
