cwlVersion: v1.2
class: CommandLineTool
requirements:
  DockerRequirement: {dockerPull: "debian:stable-slim"}
baseCommand: [uname, -a]
inputs: []
stdout: system.txt
outputs:
  system: stdout
