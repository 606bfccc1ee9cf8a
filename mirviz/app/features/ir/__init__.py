"""The IR beside the machine code, and the switch that shows the IR passes."""
