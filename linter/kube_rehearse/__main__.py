from kube_rehearse.cli.main import main

main()
