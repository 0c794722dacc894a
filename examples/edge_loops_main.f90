! Builds a mesh, and calls the edge loops of edge_loops.cpp on it.
program edge_loops
  use iso_c_binding, only: c_double, c_int
  implicit none

  abstract interface
    subroutine edge_loop(nodes, states, residuals) bind(c)
      import
      integer(c_int), value :: nodes
      real(c_double), intent(in) :: states(4, nodes)
      real(c_double), intent(inout) :: residuals(4, nodes)
    end subroutine
  end interface
  procedure(edge_loop), bind(c, name="addViscosity") :: add_viscosity
  procedure(edge_loop), bind(c, name="addConvection") :: add_convection

  interface
    subroutine set_mesh(edges, ends, normals) bind(c, name="setMesh")
      import
      integer(c_int), value :: edges
      integer(c_int), intent(in) :: ends(2, edges)
      real(c_double), intent(in) :: normals(2, edges)
    end subroutine
  end interface

  integer(c_int), parameter :: nodes = 20011, edges = 3 * nodes
  integer(c_int), parameter :: jumps(3) = [1, 141, 142]
  integer(c_int), allocatable :: ends(:, :)
  real(c_double), allocatable :: normals(:, :), states(:, :), residuals(:, :)
  integer :: node, k, edge

  allocate (ends(2, edges), normals(2, edges), states(4, nodes), residuals(4, nodes))
  do node = 1, nodes
    states(:, node) = [1.2d0, 0.5d0, 0.1d0, 2.5d0] + 0.1d0 * sin(node * [0.1d0, 0.2d0, 0.3d0, 0.4d0])
    do k = 1, 3
      edge = 3 * (node - 1) + k
      ends(:, edge) = [node, mod(node - 1 + jumps(k), nodes) + 1]
      normals(:, edge) = [cos(dble(k)), sin(dble(k))]
    end do
  end do
  call set_mesh(edges, ends, normals)

  residuals = 0
  call add_viscosity(nodes, states, residuals)
  print '(a, 4f12.5)', 'viscosity ', norm2(residuals, dim=2)
  call add_convection(nodes, states, residuals)
  print '(a, 4f12.5)', 'and convection ', norm2(residuals, dim=2)
end program
