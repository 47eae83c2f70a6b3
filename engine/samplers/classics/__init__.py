"""Two published samplers, written as any user would write one."""
