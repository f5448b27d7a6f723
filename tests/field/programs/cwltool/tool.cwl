cwlVersion: v1.2
class: CommandLineTool
requirements:
  DockerRequirement: {dockerPull: "debian:stable-slim"}
baseCommand: [wc, -l]
inputs:
  text: {type: File, inputBinding: {position: 1}}
stdout: count.txt
outputs:
  count: stdout
