require 'rubygems/package' # Debian's build of the gem uses it and does not load it
require 'docker'

image = Docker::Image.build("FROM debian:stable-slim\nRUN touch /greeting\n")
container = Docker::Container.create('Image' => image.id, 'Cmd' => ['ls', '/greeting'])
begin
  container.start
  container.wait(30)
  puts container.logs(stdout: true)
ensure
  container.delete(force: true)
  image.remove
end
