"""Episodes with the players' reasons: recorded once, and shown as a page, a video or a figure."""
