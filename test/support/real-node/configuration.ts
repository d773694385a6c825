import { readFileSync } from 'node:fs';
import { apiServerFlags } from '../../../src/sandbox/control-plane-flags.ts';

export const NODE_NAME = 'node';
export const NODE_IP = '10.200.0.1';
export const SERVICE_RANGE = String(apiServerFlags['service-cluster-ip-range']);
export const PAUSE_IMAGE = 'localhost/pause:1';
const POD_RANGE = '10.244.0.0/22';

/** The configuration of the node's daemons, by file name. */
export function configuration(folder: string, programs: string, kubeconfig: string): Record<string, string> {
  const openFiles = /Max open files +\d+ +(\d+)/.exec(readFileSync('/proc/self/limits', 'utf8'))?.[1];
  return {
    'containerd.toml': `
      version = 2
      disabled_plugins = ${JSON.stringify([
        'io.containerd.internal.v1.opt',
        ...['aufs', 'btrfs', 'zfs', 'devmapper'].map((name) => `io.containerd.snapshotter.v1.${name}`),
      ])}
      [plugins."io.containerd.grpc.v1.cri"]
      sandbox_image = "${PAUSE_IMAGE}"
      # Root may lack CAP_SYS_RESOURCE.
      restrict_oom_score_adj = true
      disable_apparmor = true
      [plugins."io.containerd.grpc.v1.cri".cni]
      bin_dir = ${JSON.stringify(`${programs}/lib/cni`)}
      conf_dir = ${JSON.stringify(`${folder}/cni`)}
    `,
    'cni/pods.conflist': JSON.stringify({
      cniVersion: '1.0.0',
      name: 'pods',
      plugins: [
        {
          type: 'bridge',
          bridge: 'cni0',
          isGateway: true,
          hairpinMode: true,
          ipam: { type: 'host-local', ranges: [[{ subnet: POD_RANGE }]], routes: [{ dst: '0.0.0.0/0' }] },
        },
      ],
    }),
    'kubelet.yaml': JSON.stringify({
      apiVersion: 'kubelet.config.k8s.io/v1beta1',
      kind: 'KubeletConfiguration',
      containerRuntimeEndpoint: 'unix:///run/containerd/containerd.sock',
      volumePluginDir: '/var/lib/kubelet/volume-plugins',
      address: NODE_IP,
      authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
      authorization: { mode: 'AlwaysAllow' },
      cgroupDriver: 'cgroupfs',
      failCgroupV1: false,
      failSwapOn: false,
      oomScoreAdj: 0,
      maxOpenFiles: Number(openFiles),
      clusterDNS: [NODE_IP],
      clusterDomain: 'cluster.local',
      resolvConf: '',
      imageGCHighThresholdPercent: 100,
      evictionHard: { 'memory.available': '100Mi', 'nodefs.available': '0%', 'imagefs.available': '0%' },
    }),
    'proxy.yaml': JSON.stringify({
      apiVersion: 'kubeproxy.config.k8s.io/v1alpha1',
      kind: 'KubeProxyConfiguration',
      clientConnection: { kubeconfig },
      mode: 'iptables',
      clusterCIDR: POD_RANGE,
      oomScoreAdj: 0,
      // Leaves the machine's connection table as it is.
      conntrack: { maxPerCore: 0, tcpEstablishedTimeout: '0s', tcpCloseWaitTimeout: '0s' },
    }),
    Corefile: `
      .:53 {
        bind ${NODE_IP}
        template ANY ANY . {
          rcode NXDOMAIN
        }
      }
      cluster.local:53 in-addr.arpa:53 {
        bind ${NODE_IP}
        kubernetes cluster.local in-addr.arpa {
          kubeconfig ${kubeconfig} keelson-sandbox
          pods insecure
          ttl 1
        }
      }
    `,
  };
}
