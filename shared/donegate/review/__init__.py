"""The reviewer: a model that reads the evidence after every check has passed, and can only block."""
