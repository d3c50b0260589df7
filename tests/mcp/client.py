"""Drives an installation with the official Python client, in both eras, and prints what it saw."""

import asyncio
import json
import os
import sys

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

URL, SLUG = sys.argv[1:]


async def drive(client, title):
    async def call(tool, **arguments):
        return (await client.call_tool(tool, arguments)).structured_content

    query = json.dumps({"query": "create note", "namespace": SLUG})
    found = await call("execute_readonly", code=f"(await tools.search({query})).items[0].path")
    read = await call("execute", code=f"(await tools.{SLUG}.notes.get({{id: '7'}})).data")
    body = json.dumps({"body": {"title": title}})
    paused = await call("execute", code=f"(await tools.{found['result']}({body})).data")
    wrote = await call("resume", executionId=paused["executionId"], action="accept")
    return {
        "found": found["result"],
        "read": read["result"],
        "paused": paused["status"],
        "wrote": wrote["result"],
    }


async def main():
    seen = {}
    headers = {"authorization": f"Bearer {os.environ['TOKEN']}"}
    for mode in ("auto", "legacy"):
        async with httpx2.AsyncClient(headers=headers, timeout=60) as http:
            async with Client(streamable_http_client(URL, http_client=http), mode=mode) as client:
                seen[client.protocol_version] = await drive(client, mode)
    print(json.dumps(seen))


asyncio.run(main())
