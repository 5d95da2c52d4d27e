"""The claims of two lectures, page by page; `catalogue` finds them by id."""
