"""The wargame in the shapes of the Miaosuan platform: tables, frames, orders and saved games."""
