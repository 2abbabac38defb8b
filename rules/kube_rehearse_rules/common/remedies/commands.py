from kube_rehearse.model.commands import kubectl as kubectl
