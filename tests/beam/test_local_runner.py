import ipaddress

import psutil
from apache_beam.runners.portability.fn_api_runner import worker_handlers

from expander.beam.runners import beam_options


def test_local_workers_are_served_on_loopback_only():
    beam_options(["--direct_num_workers=2"])
    server = worker_handlers.GrpcServer(state=None, provision_info=None, worker_manager=None)
    try:
        ports = {server.control_port, server.data_port, server.state_port, server.logging_port}
        bound = [each.laddr for each in psutil.Process().net_connections() if each.laddr.port in ports]
    finally:
        server.close()
    assert {address.port for address in bound} == ports
    assert all(ipaddress.ip_address(address.ip.removeprefix("::ffff:")).is_loopback for address in bound)
