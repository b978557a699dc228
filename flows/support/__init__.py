"""What all the flows share: how a stage becomes a task, and how a flow reports on itself."""
