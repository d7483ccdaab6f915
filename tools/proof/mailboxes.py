"""The addresses that users have proved with a mailed code. Each belongs to the last who did."""

from datetime import timedelta

from redis.asyncio import Redis

from tools.proof.claims import digest

PROOF_LIFETIME = timedelta(days=30)


class Mailboxes:
    def __init__(self, redis: Redis, namespace: str) -> None:
        self._redis = redis
        # The addresses themselves, since the store is searched by address.
        self._of_user = f"{namespace}:proof:addresses:"
        self._owner = f"{namespace}:proof:owner:"

    async def grant(self, user: str, address: str) -> None:
        async with self._redis.pipeline() as pipe:
            pipe.sadd(self._of_user + user, address)
            pipe.expire(self._of_user + user, PROOF_LIFETIME)
            pipe.set(self._owner + digest(address), digest(address, user), ex=PROOF_LIFETIME)
            await pipe.execute()

    async def of(self, user: str) -> list[str]:
        addresses = sorted(map(str, await self._redis.smembers(self._of_user + user)))
        keys = [self._owner + digest(address) for address in addresses]
        owners = await self._redis.mget(keys) if keys else []
        return [a for a, owner in zip(addresses, owners, strict=True) if owner == digest(a, user)]

    async def forget(self, user: str) -> None:
        owned = [self._owner + digest(address) for address in await self.of(user)]
        await self._redis.delete(self._of_user + user, *owned)
