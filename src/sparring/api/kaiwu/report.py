"""An episode of realm, told in the platform's messages."""

from types import SimpleNamespace as Message
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from sparring.core.data import Row
from sparring.games.realm.files import CELL, ORIGIN
from sparring.games.realm.game import HERO, Realm
from sparring.games.realm.moves import FRAMES, HEADINGS
from sparring.games.realm.observe import kaiwu
from sparring.games.realm.options import BUFF, SITES
from sparring.games.realm.rules import BUFF_STEPS, Rules, World
from sparring.maths.trees import take

CHEST_TYPE, BUFF_TYPE = 1, 2
BAND, BANDS = 20, 5
"""The cells in each step of a coarse distance, which the platform does not publish."""


class Report:
    """Follows one episode, since the platform counts things that the rules have no use for."""

    def __init__(self, game: Realm, world: World, row: Row) -> None:
        self.rules, self.score_fact = game.rules, game.spec.facts.index("score")
        self.first = self.world = jax.tree.map(np.asarray, world)
        self.sites = np.asarray(self.rules.atlas.sites)[self.first.layout]
        self.blocks = np.asarray(self.rules.atlas.blocks)[self.first.layout]
        self.buffs = self.flashes = 0
        self.total = 0.0
        self.advance(world, row)

    def advance(self, world: World, row: Row) -> None:
        before, self.world = self.world, jax.tree.map(np.asarray, world)
        self.view = take(row.views[HERO], 0)
        self.buffs += int(self.world.buff_wait > before.buff_wait)
        self.flashes += int(self.world.flash_wait > before.flash_wait)
        self.frame_no = FRAMES * int(self.world.time)
        status = np.asarray(_status(self.rules, world, self.first.chests)).tolist()
        self.can_flash, self.has_buff, self.taken, self.treasure = status
        total = row.facts[self.score_fact] if row.end else self.treasure
        self.gain = round(max(float(total) - self.total, 0), 1)
        self.total = round(float(total), 1)

    def score(self) -> Message:
        return Message(
            score=self.gain,
            total_score=self.total,
            treasure_count=self.taken,
            buff_count=self.buffs,
            talent_count=self.flashes,
        )

    def env_info(self, later_kit: bool) -> Message:
        """The later kits leave out what is out of view, and count the chests that were spawned."""
        world, pos = self.world, _world_position(self.world.position)
        talent = Message(talent_type=1, status=self.can_flash, cooldown=int(world.flash_wait))
        hero = Message(hero_id=0, pos=pos, speed_up=int(world.boost > 0), talent=talent)
        sites = [BUFF] * self.rules.buff + np.flatnonzero(self.first.chests).tolist()
        apart = np.abs(np.floor(self.sites) - np.floor(world.position)).max(1)
        organs = [self._organ(at) for at in sites if not later_kit or apart[at] <= kaiwu.SIDE // 2]
        info = Message(
            **vars(self.score()),
            step_no=int(world.time),
            pos=pos,
            start_pos=_world_position(self.sites[world.start]),
            end_pos=_world_position(self.sites[world.goal]),
            treasure_collected_count=self.taken,
            treasure_score=self.treasure,
            buff_remain_time=int(world.boost),
            buff_duration=BUFF_STEPS,
        )
        if later_kit:
            info.treasure_count = self.rules.deal.count
        frame_state = Message(frame_no=self.frame_no, heroes=[hero], organs=organs)
        return Message(frame_state=frame_state, game_info=info)

    def observation(self, env_info: Message) -> Message:
        """The fields of both editions, and the starter kit's features ready made."""
        world, starter = self.world, kaiwu.flat(self.view.obs)
        *flags, memory = starter[-self.view.obs["image"].size :].reshape(4, -1)
        free, end, treasure = np.array(flags, int)
        x, z = np.floor(world.position).astype(int).tolist()
        feature = Message(
            norm_pos=Message(x=float(starter[0]), z=float(starter[1])),
            grid_pos=Message(x=x, z=z),
            start_pos=self._relative(world.start, True),
            end_pos=self._relative(world.goal, True),
            buff_pos=self._relative(BUFF, self.has_buff),
            treasure_pos=[self._relative(site, world.chests[site]) for site in range(1, SITES)],
            obstacle_map=free.tolist(),
            end_map=end.tolist(),
            treasure_map=treasure.tolist(),
            memory_map=memory.tolist(),
        )
        return Message(
            **vars(env_info),
            feature=feature,
            map_info=[Message(values=row) for row in free.reshape(kaiwu.SIDE, -1).tolist()],
            legal_act=[1, self.can_flash],
            starter_feature=starter,
        )

    def _organ(self, site: int) -> Message:
        world, buff = self.world, site == BUFF
        return Message(
            sub_type=BUFF_TYPE if buff else CHEST_TYPE,
            config_id=site,
            status=int(self.has_buff if buff else world.chests[site]),
            pos=_world_position(self.sites[site]),
            cooldown=int(world.buff_wait) if buff else 0,
        )

    def _relative(self, site: Any, present: Any) -> Message:
        if not present:
            return Message(direction=0, l2_distance=0, path_distance=0, grid_distance=1.0)
        offset, (x, z) = self.sites[site] - self.world.position, self.world.position.astype(int)
        length = float(self.blocks[z, x, site])
        return Message(
            direction=1 + int(np.argmax(HEADINGS @ offset)),
            l2_distance=_band(np.hypot(*offset)),
            path_distance=_band(length),
            grid_distance=length / 256,
        )


@jax.jit
def _status(rules: Rules, world: World, spawned: jax.Array) -> jax.Array:
    """Compiled, since from Python each of the rules' methods costs as much as a step."""
    treasure = jnp.rint(rules.score(world) - rules.score(world._replace(chests=spawned)))
    counts = [rules.can_flash(world), rules.has_buff(world), rules.taken(world), treasure]
    return jnp.array(counts, jnp.int32)


def _band(cells: float) -> int:
    return min(1 + int(cells // BAND), BANDS)


def _world_position(position: Any) -> Message:
    x, z = np.floor(position * CELL + ORIGIN).astype(int).tolist()
    return Message(x=x, z=z)
