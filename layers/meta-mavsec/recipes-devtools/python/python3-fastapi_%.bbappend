# The page is served by uvicorn alone, and the `fastapi` command would bring black with it.
RDEPENDS:${PN}:remove:mavsec-os = "python3-fastapi-cli"
