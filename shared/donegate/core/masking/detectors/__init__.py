"""Each detector yields the spans of one kind of credential in a text, in time linear in the text.

To keep that so, a pattern starts at a literal or at the start of a word, and its repeats are bounded or
possessive.
"""
