# What KubeKey allows for each KubeSphere version, oldest first: the versions that it may be
# upgraded from, and the Kubernetes minors that it runs on. The figures are those of KubeKey's
# version/kubesphere/ks_installer.go, the widest where its releases differ.
v2.1.1: {from: [v2.1.1], oldest: 1.15, newest: 1.18}
v3.0.0: {from: [v2.1.1], oldest: 1.15, newest: 1.18}
v3.1.0: {from: [v3.0.0], oldest: 1.15, newest: 1.20}
v3.1.1: {from: [v3.0.0, v3.1.0], oldest: 1.15, newest: 1.20}
v3.2.0: {from: [v3.1.0, v3.1.1], oldest: 1.19, newest: 1.22}
v3.2.1: {from: [v3.1.0, v3.1.1, v3.2.0], oldest: 1.19, newest: 1.22}
v3.3.0: {from: [v3.2.0, v3.2.1], oldest: 1.19, newest: 1.23}
v3.3.1: {from: [v3.2.0, v3.2.1, v3.3.0], oldest: 1.19, newest: 1.24}
v3.3.2: {from: [v3.2.0, v3.2.1, v3.3.0, v3.3.1], oldest: 1.19, newest: 1.24}
v3.4.0: {from: [v3.3.0, v3.3.1, v3.3.2], oldest: 1.19, newest: 1.26}
v3.4.1: {from: [v3.3.0, v3.3.1, v3.3.2, v3.4.0], oldest: 1.21, newest: 1.26}
