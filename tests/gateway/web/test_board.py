from contextlib import ExitStack

from tests.board.rig import Bench
from tests.gateway.web.support import files_of, upload


def test_the_page_makes_a_file_that_is_up_to_date_from_an_old_bundle(page, fleet, tmp_path):
    air, ground = fleet.issue_pair("scout", "base")
    fleet.new_epoch()
    page.ok("POST", "/api/node/bundle", bundle=upload(ground.to_bytes()), replace=True)
    page.ok("POST", "/api/node/update", update=upload(fleet.update()))
    answer = page.ok("POST", "/api/board", bundle=upload(air.to_bytes()), model="zero", region="")
    assert "secret" in answer["files"][0]["about"]
    with ExitStack() as stack:
        b = Bench(stack, tmp_path, "host", "pi", nodes=(air, ground.updated(fleet.update())))
        b.air.board.drop(files_of(answer)["scout.uf2"])
        assert b.links()


def test_a_file_that_is_no_bundle_is_refused_beside_its_field(page):
    assert page.refused("POST", "/api/board", bundle=upload(b"junk"))["problems"][0]["field"] == "bundle"
