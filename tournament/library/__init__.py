"""The public functions that decide, plan and check the machine."""
