"""Each step of the rule language, as a program meets it."""

import signal

import suite
from case import Case, calls, faults


class Endings(Case):
    def test_fail_answers_in_each_services_shape_and_has_no_effect(self):
        code = """
            assert call("POST /containers/create", {}) == (409, {"message": 'it\\'s "taken"'})
            assert call("GET /containers/json?all=1") == (200, [])
            assert call("POST /images/create?fromImage=x")[1]["error"] == "no layer"
            start()
            status, body = call("GET /health", port=caido_port())
            assert status == 503 and body["errors"][0]["message"]
            delete()
        """
        rules = faults(
            "container.create@1: fail 409 'it''s \"taken\"'",
            "image.pull: fail 200 'no layer'",
            "caido.health: fail 503",
        )
        first = calls(self.judge("clean", code, *rules), "container.create")[0]
        self.assertEqual((first["outcome"], first["applied"]), ("failed", False))

    def test_counts_and_conditions_choose_the_calls(self):
        code = """
            assert [call("GET /_ping")[0] for _ in range(6)] == [200, 501, 501, 200, 502, 502]
            create()
            assert [delete("force=0"), delete("force=True")] == [409, 204]
        """
        rules = ["system.ping@2..3: fail 501", "system.p*@5+: fail 502"]
        self.judge("clean", code, *faults(*rules, "container.delete[force=false]: fail 409"))

    def test_two_rules_run_in_the_order_written(self):
        code = """
            assert call("GET /_ping")[0] == 502
            control("GET events/after")
        """
        self.judge("clean", code, *faults("system.ping: fail 502", "*: open event:after, fail 503"))

    def test_the_ways_to_drop(self):
        code = """
            got = [read_all(send("GET /version")) for _ in range(5)]
            assert got[:2] == [b"", b""] and b"not HTTP" in got[2]
            assert got[3].startswith(b"HTTP/1.1 200") and not got[3].endswith(b"}\\n")
            assert b'{"' in got[4] and b"injected" not in got[4] and not got[4].endswith(b"}\\n")
            start()
            try:
                read_all(send("GET /health", port=caido_port()))
                sys.exit("no reset")
            except ConnectionResetError:
                pass
            assert read_all(send("DELETE /containers/box?force=1")).startswith(b"HTTP/1.1 500")
            assert read_all(send("DELETE /containers/box?force=1")) == b"HTTP/1.1"
        """
        ways = ["drop", "drop close", "drop garbage", "drop truncate", "apply, drop truncate"]
        rules = [f"system.version@{n}: {way}" for n, way in enumerate(ways, 1)]
        rules += ["container.delete@1: drop truncate", "container.delete@2: apply, drop truncate"]
        self.judge("clean", code, *faults(*rules, "caido.health: drop"))

    def test_apply_lands_the_effect_though_the_reply_is_lost(self):
        self.judge("leak", "assert create() == 0", *faults("container.create: apply, drop"))

    def test_a_hung_call_has_no_effect_and_holds_up_no_other(self):
        code = """
            hung = send("POST /containers/create", {"Image": "x"})
            control("GET parked?call=container.create")
            assert call("GET /_ping")[0] == 200
            hung.close()
            control("GET events/left")
        """
        result = self.judge("clean", code, *faults("*.create: hang, wait hangup, open event:left"))
        self.assertEqual(calls(result, "container.create")[0]["outcome"], "hung")


class Gates(Case):
    SEND_AND_LEAVE = """
        waiting = send("POST /containers/create?name=box", {"Image": "x"})
        control("GET parked")
        waiting.close()
    """

    def test_a_request_lands_though_its_client_has_left(self):
        for gate in ("wait hangup", "wait exit", "wait event:never", "delay 1h"):
            with self.subTest(gate):
                result = self.judge("leak", self.SEND_AND_LEAVE, "--fault", f"*: {gate}")
                self.assertTrue(calls(result, "container.create")[0]["left"])

    def test_abandon_loses_it_instead(self):
        self.judge("clean", self.SEND_AND_LEAVE, *faults("*: wait hangup, abandon"))
        self.judge("leak", "assert create() == 201", *faults("*: wait 1ms, abandon"))

    def test_half_closing_is_not_leaving(self):
        code = """
            waiting = send("GET /_ping")
            waiting.shutdown(socket.SHUT_WR)
            control("GET parked")
            control("POST events/go")
            assert read_reply(waiting)[0] == 200
        """
        self.judge("clean", code, *faults("*: wait event:go|hangup, abandon"))

    def test_a_create_can_land_after_its_own_clean_up(self):
        code = self.SEND_AND_LEAVE + "    assert delete() == 404"
        result = self.judge("leak", code, *faults("container.create: wait container.delete"))
        self.assertTrue(result.run["leaks"][0]["attempts"][0]["early"])

    def test_one_call_can_open_anothers_gate(self):
        code = """
            waiting = send("GET /info")
            control("GET parked")
            call("GET /_ping")
            assert read_reply(waiting)[0] == call("GET /info")[0] == 200
        """
        self.judge("clean", code, *faults("system.info: wait event:a", "*.ping: open event:a"))

    def test_a_parked_upload_is_held_back_and_then_lands_whole(self):
        code = """
            import io, tarfile, threading
            archive = io.BytesIO()
            with tarfile.open(fileobj=archive, mode="w") as tar:
                entry = tarfile.TarInfo("big")
                entry.size = 3_000_000
                tar.addfile(entry, io.BytesIO(bytes(entry.size)))
            data = archive.getvalue()
            start()
            for status in (200, 500):
                with connect() as upload:
                    head = b"PUT /containers/box/archive?path=/ HTTP/1.1\\r\\nContent-Length: %d"
                    upload.sendall(head % len(data) + b"\\r\\n\\r\\n" + data)
                    assert read_reply(upload)[0] == status
                    upload.sendall(b"GET /_ping HTTP/1.1\\r\\n\\r\\n")
                    assert read_reply(upload)[0] == 200
            delete()
        """
        self.judge("clean", code, *faults("*.archive@1: delay 50ms", "*.archive@2: fail"))


class Signals(Case):
    def test_each_of_many_cancels_arrives_before_the_answer(self):
        code = """
            seen = count_signals(signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
            call("GET /_ping")
            assert seen == [2] * 20 + [15, 1], seen
        """
        self.judge("clean", code, *faults("*: " + "cancel, " * 20 + "cancel TERM, cancel HUP"))

    def test_cancels_on_calls_side_by_side_do_not_merge(self):
        code = """
            seen = count_signals(signal.SIGINT)
            waiting = [send("GET /_ping") for _ in range(20)]
            control("POST events/go")
            for connection in waiting:
                read_reply(connection)
            assert len(seen) == 20, seen
        """
        self.judge("clean", code, *faults("*: wait event:go, cancel"))

    def test_what_the_program_sends_on_a_cancel_is_served_before_the_call_goes_on(self):
        code = """
            try:
                create()
            except KeyboardInterrupt:
                assert delete() == 404
        """
        for _ in range(10):
            self.judge("leak", code, *faults("container.create: cancel"))

    def test_a_masked_signal_does_not_stall_the_call(self):
        code = """
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            call("GET /_ping")
            assert signal.sigpending() == {signal.SIGINT}
        """
        self.judge("clean", code, *faults("*: cancel"))

    def test_a_program_that_never_sleeps_is_waited_for_within_a_bound(self):
        code = """
            import select
            count_signals(signal.SIGINT)
            waiting = send("GET /_ping")
            while not select.select([waiting], [], [], 0)[0]:
                pass
        """
        result = self.judge("clean", code, *faults("*: cancel"))
        self.assertIn("had not settled", result.run["trace"][1]["text"])

    def test_our_own_signals_are_no_crash(self):
        self.judge("clean", "create()", *faults("*: kill, abandon"), exits=-signal.SIGKILL)
        self.judge("leak", "create()", *faults("*: cancel TERM, cancel"), exits=-signal.SIGTERM)


class Surprises(Case):
    def test_the_container_changes_from_outside(self):
        for change, check in {
            "exit 7": "assert inspect()['State']['ExitCode'] == 7; assert delete('') == 204",
            "vanish": "assert call('GET /containers/box/json')[0] == 404",
            "dead": "assert inspect()['State']['Status'] == 'dead'; assert delete() == 204",
            "removing": "inspect(); assert delete() == 409",
        }.items():
            with self.subTest(change):
                rule = f"container.inspect@1: container {change}"
                self.judge("clean", f"start(); {check}", *faults(rule))

    def test_ports_are_missing_null_or_split(self):
        code = """
            start()
            none, null, split = (inspect()["NetworkSettings"]["Ports"] for _ in range(3))
            assert none == {} and null == {"48080/tcp": None}
            v4, v6 = split["48080/tcp"]
            assert v6["HostIp"] == "::" and v4["HostPort"] != v6["HostPort"]
            assert call("GET /health", port=int(v4["HostPort"]))[0] == 200
            none, null, split = (call("GET /containers/json")[1][0]["Ports"] for _ in range(3))
            assert none == [] and null == [{"PrivatePort": 48080, "Type": "tcp"}]
            assert [str(port["PublicPort"]) for port in split] == [v4["HostPort"], v6["HostPort"]]
            delete()
        """
        rules = [
            f"container.{verb}@{n}: ports {how}"
            for verb in ("inspect", "list")
            for n, how in enumerate(("none", "null", "split"), 1)
        ]
        self.judge("clean", code, *faults(*rules))

    def test_patch_changes_a_success_only(self):
        code = """
            assert "Name" not in inspect()
            create()
            seen = inspect()
            assert (seen["Name"], seen["State"]["Status"]) == ("new", "created")
            assert "Running" not in seen["State"]
            delete()
        """
        self.judge(
            "clean", code, *faults('*.inspect: patch {"Name":"new","State":{"Running":null}}')
        )

    def test_patch_sets_a_null_in_a_caido_reply(self):
        code = """
            start()
            login = {"query": "mutation { loginAsGuest { token { accessToken } } }"}
            reply = call("POST /graphql", login, caido_port())[1]
            assert reply["data"] == {"loginAsGuest": {"token": None}}
            delete()
        """
        self.judge("clean", code, "--fault", '*: patch {"data":{"loginAsGuest":{"token":null}}}')

    def test_a_stream_stays_open_is_cut_or_floods(self):
        code = """
            start()
            for argv in (["echo", "hi"], ["sh", "-c", "sleep 0.01; echo hi"]):
                exec_id, stream = execute(*argv)
                assert stream.recv(99).endswith(b"hi\\n")
                while call(f"GET /exec/{exec_id}/json")[1]["Running"]:
                    pass
                stream.setblocking(False)
                try:
                    sys.exit(f"it ended: {stream.recv(1)}")
                except BlockingIOError:
                    stream.close()
            cut = read_all(execute("echo", "hi")[1])
            assert 0 < len(cut) - 8 < int.from_bytes(cut[4:8], "big")
            with execute("true")[1].makefile("rb") as flood:
                assert len(flood.read(20_000_000)) == 20_000_000
            delete()
        """
        rules = [
            "exec.start@1..2: stream open",
            "*.start@4: stream cut",
            "exec.start@4: stream flood",
        ]
        self.judge("clean", code, *faults(*rules))

    def test_a_curl_inside_the_container_meets_caido_rules(self):
        code = """
            start()
            login = json.dumps({"query": "mutation { loginAsGuest { token { accessToken } } }"})
            for status in (22, 52, 0):
                exec_id, stream = execute("curl", "-fsS", "-d", login, "127.0.0.1:48080/graphql")
                read_all(stream)
                assert call(f"GET /exec/{exec_id}/json")[1]["ExitCode"] == status
            delete()
        """
        self.judge("clean", code, *faults("caido.login@1: fail", "caido.login@2: drop"))

    def test_an_outage_drops_and_refuses_connections(self):
        code = """
            start()
            idle = connect()
            waiting = send("GET /_reapcheck/events/never?timeout=1h")
            control("GET rules")
            assert call("GET /info")[0] == 0 and idle.recv(1) == b""
            try:
                connect()
                sys.exit("not refused")
            except ConnectionRefusedError:
                pass
        """
        then = "--then", 'test -S "$REAPCHECK_SOCKET"'
        result = self.judge("leak", code, *faults("system.info: outage 1h restart"), *then)
        self.assertEqual(result.run["leaks"][0]["detail"], "not running")
        self.assertEqual(calls(result, "system.info")[0]["outcome"], "aborted")

    def test_the_engine_comes_back(self):
        code = """
            start()
            call("GET /info")
            while True:
                try:
                    assert inspect()["State"]["Running"] and delete() == 204
                    break
                except (ConnectionRefusedError, FileNotFoundError):
                    pass
        """
        self.judge("clean", code, *faults("system.info: outage 50ms"))

    def test_a_control_connection_is_no_way_round_an_outage(self):
        code = r"""
            own = send("GET /_reapcheck/rules")
            read_reply(own)
            call("GET /info")
            own.sendall(b"GET /_ping HTTP/1.1\r\n\r\n")
            assert read_reply(own)[0] == 0
        """
        self.judge("clean", code, *faults("system.info: outage 1h"))


class Disturbances(Case):
    def test_a_paused_container_takes_no_exec_and_yields_to_force(self):
        code = """
            start()
            assert inspect()["State"]["Paused"] and delete("") == 409
            assert call("POST /containers/box/exec", {"Cmd": ["true"]})[0] == 409
            assert delete() == 204
        """
        self.judge("clean", code, *faults("container.start: apply, container pause"))

    def test_a_cut_stream_of_events_has_a_head_and_no_end(self):
        code = """
            with send("GET /events") as events:
                assert read_head(events)[0] == 200 and read_all(events) == b""
        """
        result = self.judge("clean", code, *faults("system.events: stream cut"))
        self.assertEqual(calls(result, "system.events")[0]["outcome"], "dropped")

    def test_an_open_stream_of_events_outlasts_its_until(self):
        code = """
            with send("GET /events?until=1") as events:
                assert read_head(events)[0] == 200 and call("GET /_ping")[0] == 200
                events.setblocking(False)
                try:
                    sys.exit(f"it gave {events.recv(9)}")
                except BlockingIOError:
                    pass
        """
        self.judge("clean", code, *faults("system.events: stream open"))


if __name__ == "__main__":
    suite.main()
