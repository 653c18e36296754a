"""Networks written from the architecture's description, because no package here provides them.

Only their kinds of layer matter, so a run of identical blocks is cut short.
"""
