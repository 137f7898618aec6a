"""Operator projects: a folder whose op_host/ plans the launch of the kernel in op_kernel/."""
