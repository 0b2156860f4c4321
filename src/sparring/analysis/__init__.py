"""Looks into stored runs and policies. Nothing here touches a live trainer."""
