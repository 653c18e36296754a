"""The lines that talk to each outside stack.

A module here imports nothing of opsweep, and has one class, `Stack`. A device wraps it, and
`replay --shrink` pastes its text into the script that shows a failure to the stack's owner.
"""
