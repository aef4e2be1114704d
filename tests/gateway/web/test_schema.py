import os
import subprocess
import sys

from tests.gateway.web.support import gateway, served


def test_schemathesis_finds_no_server_error(config, tmp_path):
    config.write_text("version = 1\n")
    with gateway(config), served(config) as page:
        operations = sum(map(len, page.ok("GET", "/api/openapi.json")["paths"].values()))
        cookie = f"{page.site.cookie_name}={page.cookies[page.site.cookie_name]}"
        command = [
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{page.url}/api/openapi.json"),
            *("--header", f"Cookie: {cookie}", "--header", f"X-CSRF-Token: {page.headers['X-CSRF-Token']}"),
            *("--checks", "not_a_server_error,response_schema_conformance", "--phases", "coverage,fuzzing"),
            *("--max-examples", os.environ.get("SCHEMATHESIS_EXAMPLES", "8"), "--seed", "5", "--no-color"),
            *("--suppress-health-check", "all", "--request-timeout", "120"),
            # It would log itself out, and a made-up token would take the cookie's place.
            *("--exclude-name", "DELETE /api/session", "--generation-with-security-parameters", "false"),
            # These would have the gateway call whatever host it makes up.
            *("--exclude-name", "PUT /api/rtk", "--exclude-name", "POST /api/rtk/mounts"),
        ]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert result.returncode == 0, result.stdout + result.stderr
        assert f"Tested: {operations - 3}\n" in result.stdout
        assert page.site.node(), "its requests never got past the login"
