"""The rules of a goal, as pure functions: commands, events, state and views."""
