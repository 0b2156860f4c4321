"""Compiled games behind the Gymnasium and PettingZoo interfaces."""
