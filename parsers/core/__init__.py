"""The model of a session, the contract that every format meets, and what their readers share."""
