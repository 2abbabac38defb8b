from kube_rehearse.cluster.kubectl import cluster_flags


def test_the_flags_that_commands_repeat_hold_no_credential():
    connection = (("server", "https://me:hunter2@127.0.0.1:6443"), ("token", "t"), ("context", "me@prod"))
    assert cluster_flags(connection) == ("--server=https://127.0.0.1:6443", "--context=me@prod")
