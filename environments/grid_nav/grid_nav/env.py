"""verifiers' single-agent env, without the hosted sandbox that is its default."""

import verifiers.v1 as vf


class GridNavEnvConfig(vf.EnvConfig):
    agent: vf.AgentConfig = vf.AgentConfig(runtime=vf.SubprocessConfig())
    """The model only writes moves, so it needs no sandbox."""


class GridNavEnv(vf.SingleAgentEnv, vf.Env[GridNavEnvConfig]):
    """One agent in one maze. verifiers reads the config's type from the second base."""
