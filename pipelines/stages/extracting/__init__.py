"""What declares a method, and the stages that run a quick or a slow one."""
