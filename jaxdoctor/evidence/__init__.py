"""What a run or an exception showed, as plain data. No fact holds a frame, a tracer or a user's object."""
