"""The networks, by where they come from. Frameworks are imported only to export one."""
