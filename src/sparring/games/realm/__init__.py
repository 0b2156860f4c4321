"""Navigation with treasure, by the v1 rules of Tencent Kaiwu's Back to the Realm."""

from sparring.games import Family
from sparring.games.realm.foreign import adopt
from sparring.games.realm.game import CHESTS_ONLY, GOAL_ONLY, WHOLE, make
from sparring.games.realm.options import Options

FAMILY = Family(
    summary="A hero collects chests on the way to a goal, as in Kaiwu's Back to the Realm.",
    names=(WHOLE, GOAL_ONLY, CHESTS_ONLY),
    options=Options,
    make=make,
    adopt=adopt,
)
