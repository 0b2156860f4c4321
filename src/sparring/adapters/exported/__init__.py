"""Compiled games behind the interfaces of Gymnasium, PettingZoo and SMAC."""
