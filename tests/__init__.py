"""The test suite. Shared data and assertions are in `support`, strategies in `strategies`."""
