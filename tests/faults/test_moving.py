"""A backup taken amid reading comes up on another kind of database and storage."""

from benchmarks.harness.services import wait_until
from tests.faults.sites import Site, answer, on_both, open_case, reading


@on_both
def test_a_backup_amid_reading_is_restored_on_the_other_database(site, postgres, bucket, tmp_path):
    site.start_web()
    with reading(site, 100) as acknowledged:
        wait_until(lambda: len(acknowledged) >= 10)
        before = set(acknowledged)
        site.run("backup", tmp_path / "backup")
        assert len(acknowledged) > len(before)
        site.coordinator().submit("/studies/1/actions/lock/")

    elsewhere = {} if site.settings else postgres.new_database() | bucket.new_bucket()
    with Site(tmp_path / "new", elsewhere) as new:
        new.run("restore", tmp_path / "backup")
        verified = new.run("verify")
        assert (verified["intact"], verified["files"]["checked"]) == (True, 4 * 4 + 2 + 1)
        restored = new.answers()
        assert before <= set(restored) <= set(acknowledged)
        # One moment: no answer without its assignment's status, nor the reverse.
        assert new.count("studies_assignment WHERE status = 3") == len(restored)

        # Sessions are not kept, so lend it the old ones: the secret that signed them is.
        new.sessions = site.sessions
        for row in site.sql("SELECT session_key, session_data FROM django_session"):
            new.sql(f"INSERT INTO django_session VALUES {(*row, '2999-01-01 00:00:00')}")
        new.start_web()
        reader = new.readers()[0]
        address = open_case(reader)
        assert reader.get(f"{address}images/0/3/").content
        answer(reader, address)
        assert len(new.answers()) == len(restored) + 1
