"""The page around the tabs, with its links and lessons."""
