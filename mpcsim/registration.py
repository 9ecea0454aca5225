"""Tell Gymnasium about the environment, without importing it."""

ENV_ID = "mpcsim/Reaming-v0"


def register() -> None:
    import gymnasium

    if ENV_ID not in gymnasium.registry:
        gymnasium.register(ENV_ID, "mpcsim.env:ReamingEnv", vector_entry_point="mpcsim.env:ReamingVectorEnv")
