"""The fixes. Each is a function that takes a Case and yields Proposals; it touches no text."""
